"""The file formats that members can import, one module per format."""
