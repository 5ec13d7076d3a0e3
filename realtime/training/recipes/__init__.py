"""Recipes: from data sets to complete models."""
