"""Objective priors, Bayes estimators and fiducial inference."""
