"""Parsing in other processes, whose time and memory are capped, since no look at a body can predict either."""
