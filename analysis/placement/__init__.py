"""Where to mount anchors."""
