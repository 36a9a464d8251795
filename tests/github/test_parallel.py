"""Lists that are longer than GitHub's page numbers reach."""

import pytest

from bot.github.client import Client
from bot.github.parallel import open_parallel

PATH = "/repos/acme/widgets/issues"


@pytest.mark.parametrize(("pages", "most_pages"), [(92, None), (99, None), (103, None), (103, 10), (103, 101)])
def test_a_long_list_is_read_to_its_end_or_to_the_limit(github, pages, most_pages):
    def serve(request):
        page = int(request.query["page"])
        if page >= 100 and "after" not in request.query:
            return 422, {"message": "Pagination with the page parameter is not supported for large datasets"}
        link = {"Link": f'<{github.origin}{PATH}?after=cursor&page={page + 1}>; rel="next"'}
        return 200, [page] if page <= pages else [], link if page < pages else {}

    github.interceptors.append(serve)
    with open_parallel(Client("workflow", github.origin)) as parallel:
        read = parallel.pages(PATH, int, most_pages)
    github.exchanges.clear()  # The OpenAPI description lacks the cursor that GitHub puts in its links.
    assert read == list(range(1, (most_pages or pages) + 1))
