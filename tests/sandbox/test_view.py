from evalkit.sandbox.view import view_of


def test_a_hidden_folder_is_cut_out_and_a_deeper_grant_wins(tmp_path):
    for name in ("lib/json", "lib/site-packages/evalkit", "lib/site-packages/numpy"):
        (tmp_path / name).mkdir(parents=True)
    lib = tmp_path.resolve() / "lib"
    view = view_of([lib, lib / "site-packages/numpy"], [lib / "site-packages"])
    assert sorted(view.granted) == [f"{lib}/json", f"{lib}/site-packages/numpy"]
    assert view.listed == [str(lib)]


def test_a_link_beside_a_hidden_folder_grants_nothing(tmp_path):
    """Conda has lib/python3.1 -> python3.12, which would lead around the hidden site-packages."""
    lib = tmp_path.resolve()
    (lib / "python3.12/site-packages").mkdir(parents=True)
    (lib / "python3.1").symlink_to("python3.12")
    view = view_of([lib], [lib / "python3.12/site-packages"])
    assert view.granted == []
    assert view.links == {f"{lib}/python3.1": "python3.12"}


def test_links_on_the_way_are_noted(tmp_path):
    root = tmp_path.resolve()
    (root / "usr/lib").mkdir(parents=True)
    (root / "lib").symlink_to("usr/lib")
    view = view_of([root / "lib", root / "absent"])
    assert (view.granted, view.links) == ([f"{root}/usr/lib"], {f"{root}/lib": "usr/lib"})
