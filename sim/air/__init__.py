"""Who is on the air when: one medium per technology, as SimPy processes."""
