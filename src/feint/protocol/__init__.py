"""The types that all parts share: requests, capabilities, outputs, results and errors."""
