"""Templates for the HTML and PDF reports."""
