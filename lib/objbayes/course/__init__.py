"""Coursework: the checks that notebooks import, and release and grading through nbgrader.

Students need only `check`. The rest serves the ``objbayes course`` command, and needs the
``course`` extra.
"""
