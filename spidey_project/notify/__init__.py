"""Telling people, by mail, chat or webhook. A notice waits in the store until it is delivered."""
