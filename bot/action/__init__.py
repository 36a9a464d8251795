"""The GitHub Action: runner settings in, pipeline called, outputs written."""
