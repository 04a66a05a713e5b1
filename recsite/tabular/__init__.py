"""Reads directories, archives and files as tables with named columns, for operators' and members' imports."""
