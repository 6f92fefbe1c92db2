"""Times the dashboard's server, by asking for a page over the socket that a browser uses."""

import time

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from lextrace_collectors.wording import say

ABSENT = ("가처분", "뷁", "qz", "퇴직금을독촉")  # A word, a syllable, letters, and common pieces.
FAILED = say("shell.failed", "en")


def seconds_for(port, address):
    """From the request until the page's last element has arrived.

    A page that fails raises, as does one that is empty when it should not be, or the reverse.
    """
    request = BackMsg()
    request.rerun_script.page_name, _, request.rerun_script.query_string = address.partition("?")
    url = f"ws://127.0.0.1:{port}/_stcore/stream"
    with connect(url, subprotocols=["streamlit"], max_size=None, proxy=None) as socket:
        began, shown = time.perf_counter(), ""
        socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(socket.recv(timeout=300))
            element = message.delta.new_element
            if message.HasField("page_not_found") or element.HasField("exception"):
                raise RuntimeError(f"{address} failed: {message}")
            shown += element.html.body
            if message.HasField("script_finished"):
                break
        seconds = time.perf_counter() - began
    if FAILED in shown or ('class="lx-empty"' in shown) != address.endswith(ABSENT):
        raise RuntimeError(f"{address} does not show what it should")
    return seconds


def each_page(port, addresses):
    return {name: seconds_for(port, address) for name, address in addresses.items()}
