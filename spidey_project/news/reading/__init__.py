"""Reading the news: lists of stories, what is read and starred, and saved searches."""
