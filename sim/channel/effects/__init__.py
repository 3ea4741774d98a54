"""What `conditions: field` does to radio, a file for each block of its keys."""
