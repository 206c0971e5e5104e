"""Do synthetic respondents answer like real ones? The study behind `simkit.evaluate`."""
