"""What the symbols and texts of a CAD drawing stand for: doors, and the names of rooms."""
