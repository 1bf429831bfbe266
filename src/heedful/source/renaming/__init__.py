"""Write suggested names back into source whose names are gone."""
