"""Fitting the local judge to the model-written, model-labelled data in ../data."""
