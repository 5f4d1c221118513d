"""Users' files, frames and lists, turned into samples."""
