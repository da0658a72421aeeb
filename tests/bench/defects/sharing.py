"""Runs many exams at once, and lets defects on different SMs share one."""

import asyncio
import functools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from exams import Case, Command, Exam, Json, judge


@dataclass(frozen=True, eq=False)
class Request:
    case: Case
    light: bool
    together: int  # the most defects that its exam may have
    verdict: asyncio.Future[Json]


def can_join(request: Request, group: list[Request]) -> bool:
    """A kernel is rewritten for one kind at a time, and an SM must stand for one defect."""
    return len(group) < min(each.together for each in (request, *group)) and all(
        request.light == other.light
        and request.case.defect.sm != other.case.defect.sm
        and all(
            other.case.images.get(k, image) == image for k, image in request.case.images.items()
        )
        for other in group
    )


def take_group(waiting: list[Request]) -> list[Request]:
    """Removes the oldest request, and all that can share its exam."""
    group = [waiting[0]]
    for request in waiting[1:]:
        if can_join(request, group):
            group.append(request)
    waiting[:] = [request for request in waiting if request not in group]
    return group


class ExamQueue:
    def __init__(self, command: Command, jobs: int) -> None:
        self.command, self.jobs = command, jobs
        self.threads = ThreadPoolExecutor(jobs)
        self.waiting: list[Request] = []
        self.running = self.exams = 0

    async def verdict(self, case: Case, light: bool, together: int) -> Json:
        loop = asyncio.get_running_loop()
        request = Request(case, light, together, loop.create_future())
        self.waiting.append(request)
        loop.call_soon(self.start_exams)  # after the other requests of this moment have come
        return await request.verdict

    def start_exams(self) -> None:
        while self.waiting and self.running < self.jobs:
            group = take_group(self.waiting)
            job = self.threads.submit(self.command.run, [r.case for r in group], group[0].light)
            asyncio.wrap_future(job).add_done_callback(functools.partial(self.finish, group))
            self.running += 1
            self.exams += 1

    def finish(self, group: list[Request], job: asyncio.Future[Exam]) -> None:
        self.running -= 1
        armed = [request.case.defect for request in group]
        for request in group:
            try:
                request.verdict.set_result(judge(job.result(), request.case.defect, armed))
            except Exception as error:  # the task that waits for the verdict raises it
                request.verdict.set_exception(error)
        asyncio.get_running_loop().call_soon(self.start_exams)
