"""A real search server: Debian's Sphinx, or the Manticore that SPIDEY_TEST_MANTICORE=host:port names."""

import subprocess
from contextlib import ExitStack

from scripts.local_cluster import free_port
from spidey_project.news.search.manticore import CHARSET_TABLE
from tests.support import program, server_process


class Searchd(ExitStack):
    """Sphinx has no CREATE TABLE, so the table is declared here with the same columns."""

    def __init__(self, folder):
        super().__init__()
        self.port = free_port()
        self.url = f"manticore://127.0.0.1:{self.port}"
        self.config = folder / "sphinx.conf"
        self.config.write_text(
            f"""index feed {{
                type = rt
                path = {folder}/feed
                rt_field = title
                rt_field = body
                rt_field = forms
                rt_attr_string = entry_key
                rt_attr_string = story
                rt_attr_string = language
                rt_attr_bigint = resource_id
                rt_attr_bigint = published
                min_prefix_len = 1
                charset_table = {CHARSET_TABLE}
            }}
            searchd {{
                listen = 127.0.0.1:{self.port}:mysql41
                workers = threads
                log = {folder}/searchd.log
                pid_file = {folder}/searchd.pid
                binlog_path = {folder}
            }}\n"""
        )

    def start(self):
        command = [program("searchd", "apt-get install sphinxsearch"), "--config", self.config, "--nodetach"]
        self.enter_context(server_process(command, self.port, stdout=subprocess.DEVNULL))
        return self
