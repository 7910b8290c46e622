"""Small pages that take an HTML parser gigabytes, or minutes."""

MEMORY_HOG = "".join(f"<p><font color=#{number:06}>x</p>" for number in range(6000))
TIME_HOG = "<li><dd>x" * 50_000
