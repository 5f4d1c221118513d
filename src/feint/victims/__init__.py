"""Adapters that give every kind of model one interface."""
