"""The installer's pack of a placement: printable pages, a table, and a layer for CAD."""
