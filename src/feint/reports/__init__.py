"""Reports for the terminal, the browser and spreadsheets."""
