"""Presets and shipped weights, installed as data of ipk_lab."""
