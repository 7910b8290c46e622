"""`site-audit`: an inventory of a site, and notices on what is unwell in it."""
