FIND_TITLES_WITH_SPLIT_WORDS = r"""titles => titles.map((title) => title.firstChild).filter((text) =>
    [...text.data.matchAll(/\w+/g)].some((word) => {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return range.getClientRects().length > 1;
    })
).map((text) => text.data)"""


def test_no_cover_breaks_a_word_across_lines(page):
    for page_number in range(1, 6):
        page.goto(f"/films/?page={page_number}")
        titles = page.locator(".cover b")
        assert (titles.count(), titles.evaluate_all(FIND_TITLES_WITH_SPLIT_WORDS)) == (24, [])


def test_a_long_title_shrinks_the_shape_and_covers_keep_one_height(page):
    page.goto("/films/")
    page.locator(".cover b").first.evaluate("title => { title.innerText = 'One\\nTwo\\nSix\\nTen' }")
    page.locator(".cover").first.evaluate("cover => cover.style.setProperty('--font-size', '21cqw')")
    assert len(set(page.locator(".cover").evaluate_all("covers => covers.map((cover) => cover.offsetHeight)"))) == 1
