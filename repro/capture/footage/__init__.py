"""Reading what the user brought: folders, stills and videos."""
