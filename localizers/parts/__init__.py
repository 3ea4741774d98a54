"""The machinery that localizers share."""
