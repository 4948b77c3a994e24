"""One HTML page that needs no network. Python packs the results; `page/` shows them."""
