"""Seeded houses and episodes, in Habitat's formats."""
