"""Running torch and Hugging Face models fast, as victims and as helpers."""
