import base64
import io
import json
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import pytest
import tifffile
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from ppsuite.geometry.masks import Patch
from ppsuite.records import Instances, Sample
from ppsuite.server import schema

PREDICT = "/v1/models/probe/predict"


def figure(client, name, **labels):
    samples = [s for family in text_string_to_metric_families(client.get("/metrics").text) for s in family.samples]
    return next((s.value for s in samples if (s.name, s.labels) == (name, labels)), 0)


def until(holds):
    for _ in range(3000):
        if holds():
            return
        time.sleep(0.01)
    pytest.fail("it never came about")


def begun(client, **headers):
    """A connection that has sent a request's headers and none of its body."""
    connection = HTTPConnection(client.base_url.host, client.base_url.port, timeout=30)
    connection.putrequest("POST", PREDICT)
    for name, value in headers.items():
        connection.putheader(name.replace("_", "-"), value)
    connection.endheaders()
    return closing(connection)


def decoded(url):
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def test_a_picture_comes_as_a_form_or_as_the_body(serve, probe, picture):
    client, content = serve({"probe": probe}), picture(7)
    instance = {"label": "text", "score": 0.5, "box": [4, 20, 56, 36], "text": "7"}
    wanted = {"image": "", "width": 60, "height": 40, "text": "7", "instances": [instance]}
    for field in ("file", "image"):
        answer = client.post(PREDICT, files={field: ("é.png", content)}, data={"note": "ignored"})
        assert answer.json() == {**wanted, "image": "é.png"}
    for kind in ("image/png", "application/x-www-form-urlencoded"):
        assert client.post(PREDICT, content=content, headers={"Content-Type": kind}).json() == wanted
    assert client.post(PREDICT, content=iter([content[:9], content[9:]])).json() == wanted
    large = picture(9, size=(1500, 1000), kind="BMP")  # which waits on disk
    assert client.post(PREDICT, content=large).json()["text"] == "9"
    assert client.post(PREDICT, files={"file": large}).json()["text"] == "9"


def test_concurrent_requests_each_get_their_own_answer(serve, probe, make_probe, picture):
    client = serve({"probe": probe, "other": make_probe("other ")})

    def ask(n):
        answer = client.post(
            f"/v1/models/{'probe' if n % 2 else 'other'}/predict", content=picture(n, size=(30 + n, 40))
        )
        return answer.json()["text"], answer.json()["width"]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, range(96))) == [(f"{'' if n % 2 else 'other '}{n}", 30 + n) for n in range(96)]


@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_a_document_gives_a_line_for_each_page(serve, probe, picture, kind):
    client, document = serve({"probe": probe}, max_pages=3), picture(0, 128, 255, kind=kind)
    answer = client.post(PREDICT, content=document)
    assert (answer.headers["content-type"], answer.headers["x-page-count"]) == ("application/x-ndjson", "3")
    pages = [json.loads(line) for line in answer.text.splitlines()]
    assert [(page["page"], page["text"]) for page in pages] == [(1, "0"), (2, "128"), (3, "255")]
    assert client.post(f"{PREDICT}?page=2", content=document).json() == pages[1]
    assert client.post(f"{PREDICT}?page=4", content=document).json() == {
        "detail": "There is no page 4: the file has 3."
    }
    assert client.post(f"{PREDICT}?overlay=true", content=document).status_code == 400
    longer = picture(0, 0, 0, 255, kind=kind)
    assert client.post(PREDICT, content=longer).status_code == 413
    assert client.post(f"{PREDICT}?page=4", content=longer).json()["text"] == "255"


def test_semantic_maps_and_the_overlay_are_data_urls(serve, probe, picture):
    client, classes = serve({"probe": probe}), np.zeros((40, 60), np.uint8)
    classes[10:30, 20:] = 1
    probe.semantic_classes, probe.label = ("background", "road"), lambda image: Sample("", semantic=classes)
    answer = client.post(f"{PREDICT}?overlay=true", content=picture(90)).json()
    assert np.array_equal(decoded(answer["mask"]), classes)
    overlay = np.asarray(decoded(answer["overlay"]), int)
    assert np.abs(overlay[2, 2] - 90).max() < 5 < 30 < np.abs(overlay[20, 40] - 90).max()

    probe.label = lambda image: Sample("")
    ribbon = client.post(f"{PREDICT}?overlay=true", content=picture(90, size=(25600, 1))).json()
    assert decoded(ribbon["overlay"]).size == (2560, 1)

    layers = np.stack([classes == 1, classes < 9], axis=2)
    probe.semantic_classes, probe.label = ("road", "../wet"), lambda image: Sample("", semantic=layers)
    answer = client.post(PREDICT, content=picture(90)).json()
    assert np.array_equal(np.dstack([decoded(answer["masks"][name]) for name in ("road", "../wet")]), layers * 255)
    assert schema.Result(**answer).model_dump(exclude_none=True) == answer

    cells = Instances.of(masks=[Patch.from_polygons([np.array([[2, 2], [9, 2], [9, 9]])], 60, 40)])
    probe.label = lambda image: Sample("", semantic=classes, instances=cells)
    assert "mask" not in client.post(PREDICT, content=picture(90)).json()


def test_bad_requests_get_their_cause(serve, probe, picture):
    client, good = serve({"probe": probe}), picture(1)
    for address, request, status, cause in [
        (PREDICT, {"content": b""}, 400, "empty"),
        (PREDICT, {"content": b"plain words"}, 400, "not a JPEG"),
        (PREDICT, {"files": {"file": good[:50]}}, 400, "Cannot read"),
        (PREDICT, {"content": b"%PDF-1.7 and no more"}, 400, "Cannot read"),
        (PREDICT, {"files": {"file": good, "another": good}}, 400, "Too many files"),
        (PREDICT, {"content": good, "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
        (f"{PREDICT}?page=0", {"content": good}, 400, "page: "),
        ("/v1/models/prob/predict", {"content": good}, 404, "Did you mean 'probe'?"),
    ]:
        answer = client.post(address, **request)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text
    assert probe.seen == []
    assert figure(client, "ppsuite_requests_in_hand") == 0
    assert figure(client, "ppsuite_requests_total", model="probe", status="400") == 6
    assert figure(client, "ppsuite_requests_total", model="", status="404") == 1


def test_a_failing_model_costs_only_its_request(serve, probe, make_probe, picture):
    broken = make_probe()
    broken.label = lambda image: 1 / 0
    client = serve({"probe": probe, "broken": broken}, queue=0)
    for _ in range(3):
        answer = client.post("/v1/models/broken/predict", content=picture(1), headers={"Connection": "close"})
        assert (answer.status_code, "division" in answer.text) == (500, False)
    assert client.post(PREDICT, content=picture(1)).status_code == 200
    assert figure(client, "ppsuite_request_seconds_count", model="probe") == 1


def test_paths_and_addresses_are_never_followed(serve, probe, picture, tmp_path):
    client, file = serve({"probe": probe}), tmp_path / "secret.png"
    file.write_bytes(picture(66))
    with socket.create_server(("127.0.0.1", 0)) as bait:
        for place in (str(file), file.as_uri(), f"http://127.0.0.1:{bait.getsockname()[1]}/a.png"):
            for request in ({"content": place}, {"json": {"url": place}}, {"files": {"file": (None, place)}}):
                assert client.post(PREDICT, params={"url": place}, **request).status_code == 400
            assert client.post(PREDICT, files={"file": (place, picture(5))}).json()["text"] == "5"
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()
    assert 66 not in probe.seen


def test_a_large_upload_is_refused_before_it_is_read(serve, probe):
    client = serve({"probe": probe}, max_megabytes=0.01)
    with begun(client, Content_Length="10001") as connection:
        assert connection.getresponse().status == 413
    opening = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    for kind in ("image/png", "multipart/form-data; boundary=b"):
        with begun(client, Transfer_Encoding="chunked", Content_Type=kind) as connection:
            connection.send(b"2711\r\n" + opening.ljust(10001) + b"\r\n")  # and no last chunk
            assert connection.getresponse().status == 413
    assert "0.01 MB" in client.post(PREDICT, content=bytes(5_000_000)).json()["detail"]
    assert client.post(PREDICT, content=bytes(10000)).status_code == 400


def test_a_refusal_reaches_a_client_that_sends_all_and_then_closes(serve, probe):
    client, megabytes = serve({"probe": probe}, max_megabytes=1), [bytes(10**6)] * 30
    with begun(client, Content_Length=str(30 * 10**6), Connection="close") as connection:
        connection.send(megabytes)
        assert json.load(connection.getresponse()) == {"detail": "The upload is over the limit of 1 MB."}


def test_a_small_file_of_many_pixels_is_refused(serve, probe, picture):
    client, late, bands = serve({"probe": probe}, max_megapixels=0.1), io.BytesIO(), io.BytesIO()
    Image.new("L", (9, 9)).save(late, "TIFF", save_all=True, append_images=[Image.new("L", (400, 400))])
    tifffile.imwrite(bands, np.zeros((8, 200, 200), np.float32), metadata={"axes": "CYX"}, compression="zlib")
    poster = picture(0, kind="PDF", resolution=10)
    for content in (picture(0, size=(401, 250)), late.getvalue(), bands.getvalue(), poster):
        answer = client.post(PREDICT, content=content)
        assert (answer.status_code, "megapixels" in answer.text) == (413, True)
    assert probe.seen == []
    assert client.post(PREDICT, content=picture(0, size=(400, 250))).status_code == 200


def test_a_full_queue_answers_503_and_recovers(serve, probe, picture):
    client = serve({"probe": probe}, queue=2)
    probe.gate.clear()
    with ThreadPoolExecutor(3) as pool:
        waiting = [pool.submit(client.post, PREDICT, content=picture(n)) for n in range(3)]
        until(lambda: len(probe.seen) == 2 and figure(client, "ppsuite_requests_in_hand") == 3)
        with begun(client, Content_Length=str(len(picture(99)))) as leaving:
            leaving.send(picture(99))
            until(lambda: figure(client, "ppsuite_requests_in_hand") == 4)
            with begun(client, Content_Length="500") as connection:
                refusal = connection.getresponse()
                assert (refusal.status, refusal.headers["Retry-After"]) == (503, "1")
        assert client.get("/healthz").json() == {"status": "ok"}
        probe.gate.set()
        assert [future.result().json()["text"] for future in waiting] == ["0", "1", "2"]
    assert client.post(PREDICT, content=picture(3)).status_code == 200
    until(lambda: figure(client, "ppsuite_requests_total", model="probe", status="499") == 1)
    assert sorted(probe.seen) == [0, 1, 2, 3]


def test_a_stalled_upload_gives_up_its_place(serve, probe):
    client = serve({"probe": probe}, upload_seconds=0.05)
    with begun(client, Content_Length="500") as connection:
        assert connection.getresponse().status == 408
    assert figure(client, "ppsuite_requests_in_hand") == 0


def test_the_key_guards_all_but_health_and_the_pages(serve, probe, picture):
    client = serve({"probe": probe}, key="s3cret")
    wrong = [{}, {"X-API-Key": "s3cre"}, {"X-API-Key": "é".encode()}, {"Authorization": "Basic s3cret"}]
    right = [{"X-API-Key": "s3cret"}, {"Authorization": "bearer s3cret"}]
    for headers in wrong + right:
        answers = [client.post(PREDICT, content=picture(1), headers=headers)]
        answers += [client.get(address, headers=headers) for address in ("/v1/models", "/metrics")]
        assert {answer.status_code for answer in answers} == {200 if headers in right else 401}
    assert client.post("/v1/models/prob/predict").status_code == 401
    for address in ("/", "/docs", "/openapi.json", "/healthz"):
        answer = client.get(address)
        assert (answer.status_code, "s3cret" in answer.text) == (200, False)
    api = client.get("/openapi.json").json()
    needed = api["paths"]["/v1/models/{name}/predict"]["post"]["security"]
    assert {name for choice in needed for name in choice} == set(api["components"]["securitySchemes"])


def test_the_pages_load_only_what_the_service_holds(serve, probe):
    client = serve({"probe": probe})
    for address in ("/", "/docs"):
        page = client.get(address)
        assert "default-src 'self'" in page.headers["content-security-policy"]
        links = set(re.findall(r'(?:src|href)="(?!data:)(.*?)"', page.text))
        assert len(links) > 2 and not any("//" in link for link in links)
        assert {client.get(link).status_code for link in links} == {200}
    assert all(word in page.text for word in ("/v1/models/{name}/predict", "overlay", "413", "rle"))
