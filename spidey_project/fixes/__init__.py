"""From a finding to its fix: the link that was meant, the line of the source, and the edit."""
