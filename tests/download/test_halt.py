import asyncio
import gc
import weakref

import pytest

from spidey_project.download.halt import Halt


class Body:
    pass


def failing():
    future = asyncio.get_running_loop().create_future()
    asyncio.get_running_loop().call_soon(future.set_exception, ValueError())
    return future


def test_a_failed_wait_frees_what_its_caller_held_with_no_collection():
    async def read(body):
        await Halt().watch(failing())

    async def is_freed():
        body = Body()
        reference = weakref.ref(body)
        with pytest.raises(ValueError):
            await read(body)
        del body
        await asyncio.sleep(0)
        return reference() is None

    gc.disable()
    try:
        assert asyncio.run(is_freed())
    finally:
        gc.enable()
