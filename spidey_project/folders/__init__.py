"""Pages on disk: finding them, and answering for them as a static host would."""
