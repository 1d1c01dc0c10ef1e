import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.urls import canonical_url, host_of, in_domain, is_web_url, parse_domain


@pytest.mark.parametrize(
    ("url", "canonical"),
    [
        ("HTTPS://Example.COM:443/Path#part", "https://example.com/Path"),
        ("http://example.com.", "http://example.com/"),
        ("http://example.com:443/", "http://example.com:443/"),
        ("https://a.org/?utm_source=x&id=3&fbclid=y&ref=main", "https://a.org/?id=3&ref=main"),
        ("https://a.org/%7euser/a%2fb c", "https://a.org/~user/a%2Fb%20c"),
        ("https://bücher.example/é", "https://xn--bcher-kva.example/%C3%A9"),
        ("https://name:secret@a.org/", "https://a.org/"),
        ("http://[::1]:80/a", "http://[::1]/a"),
        ("file:///Docs/A.md#top", "file:///Docs/A.md"),
        ("http://[broken", "http://[broken"),
    ],
)
def test_canonical_url(url, canonical):
    assert canonical_url(url) == canonical


url_like = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "http://", "https://a.org/", "https://a.org/?", "file://", "http://["]),
    st.text("aZ2f5%/?&=#:.@[] é\0"),
    st.text(st.characters(), max_size=3),
)


@given(url_like)
@settings(derandomize=True, database=None, deadline=None, max_examples=300)
def test_canonical_url_is_stable_and_keeps_the_host(url):
    canonical = canonical_url(url)
    assert canonical_url(canonical) == canonical
    if is_web_url(url):
        assert host_of(canonical) == host_of(url)


@pytest.mark.parametrize("url", ["file://server/a", "", "words", "http://[x", "http://a b/"])
def test_files_and_junk_have_no_host(url):
    assert host_of(url) == ""
    assert not is_web_url(url)
    assert not in_domain(url, "")


def test_a_domain_covers_its_subdomains_only():
    assert in_domain("https://News.Example.com:8080/a", "Example.com")
    assert in_domain("https://example.com./", "example.com")
    assert not in_domain("https://notexample.com/", "example.com")
    assert not in_domain("https://example.com@other.org/example.com", "example.com")


@pytest.mark.parametrize(
    "text", ["example.com", " Example.COM ", "*.example.com", "https://www.example.com:8/a?b"]
)
def test_parse_domain(text):
    assert parse_domain(text) == "example.com"


@pytest.mark.parametrize("text", ["", "two words.com", "reddit", "3.5", "file:///a.txt", "a..com"])
def test_what_is_no_domain_is_a_usage_error(text):
    with pytest.raises(DoggedlyError) as caught:
        parse_domain(text)
    assert caught.value.kind is ErrorKind.USAGE
