#include "core/state/job_log.h"

#include <string.h>

#include "protocol/fields.h"

json_t *job_look_of(const struct exam *exam, bool passed, double now) {
  json_t *jobs = json_array();
  for (size_t i = 0; i < exam->job_count; i++) {
    json_t *job = fields_encode(job_fields, &exam->jobs[i]);
    json_object_set_new(job, "first_seen", json_real(now));
    json_object_set_new(job, "last_seen", json_real(now));
    json_array_append_new(jobs, job);
  }
  return json_pack("{sosbsb}", "jobs", jobs, "passed", passed, "incomplete", exam->jobs_overflowed);
}

void job_look_blame(json_t *look, unsigned failure, double began) {
  json_object_set_new(look, "failure", json_integer(failure));
  json_object_set_new(look, "time", json_real(began));
}

void job_look_follows_gap(json_t *look) {
  json_object_set_new(look, "incomplete", json_true());
}

/* What is under the key, made if it is missing or of another type than `empty`. */
static json_t *member(json_t *object, const char *key, json_t *empty) {
  json_t *found = json_object_get(object, key);
  if (found && empty && json_typeof(found) == json_typeof(empty)) {
    json_decref(empty);
    return found;
  }
  return json_object_set_new(object, key, empty) == 0 ? empty : NULL;
}

static bool agree(const json_t *a, const json_t *b, const char *key) {
  return strcmp(json_text_at(a, key), json_text_at(b, key)) == 0;
}

static bool share_owner(const json_t *a, const json_t *b) {
  return agree(a, b, "slurm_job") && agree(a, b, "pod_uid");
}

/* The kernel gives a pid out again. */
static bool is_same_job(json_t *a, json_t *b) {
  return json_equal(json_object_get(a, "pid"), json_object_get(b, "pid")) && agree(a, b, "name") &&
         share_owner(a, b);
}

static size_t find(json_t *jobs, json_t *job) {
  size_t at = 0;
  while (at < json_array_size(jobs) && !is_same_job(json_array_get(jobs, at), job)) {
    at++;
  }
  return at;
}

/* It is Slurm's jobs and pods that get rerun, so a further process of one goes first. */
static size_t least_needed(json_t *jobs) {
  size_t count = json_array_size(jobs);
  for (size_t at = count - 1; at > 0; at--) {
    json_t *job = json_array_get(jobs, at);
    for (size_t other = 0; other < at; other++) {
      if (share_owner(job, json_array_get(jobs, other))) {
        return at;
      }
    }
  }
  return count - 1;
}

static void widen(json_t *window, json_t *from) {
  json_t *jobs = member(window, "jobs", json_array());
  json_t *more = json_object_get(from, "jobs");
  bool incomplete = json_is_true(json_object_get(from, "incomplete"));
  for (size_t i = 0; i < json_array_size(more); i++) {
    json_t *job = json_array_get(more, i);
    json_t *known = json_array_get(jobs, find(jobs, job));
    if (known) {
      json_object_set(known, "last_seen", json_object_get(job, "last_seen"));
    } else {
      json_array_append_new(jobs, json_deep_copy(job));
    }
    if (json_array_size(jobs) > WINDOW_JOBS_MAX) {
      json_array_remove(jobs, least_needed(jobs));
      incomplete = true;
    }
  }
  if (incomplete) {
    json_object_set_new(window, "incomplete", json_true());
  }
}

json_t *job_log_window(json_t *log, unsigned failure) {
  json_t *windows = json_object_get(log, "failures");
  for (size_t i = 0; i < json_array_size(windows); i++) {
    json_t *window = json_array_get(windows, i);
    if (json_integer_value(json_object_get(window, "failure")) == failure) {
      return window;
    }
  }
  return NULL;
}

static void take_during_failure(json_t *log, json_t *look, unsigned failure) {
  json_t *window = job_log_window(log, failure);
  if (window) {
    widen(window, look);
    return;
  }
  json_t *windows = member(log, "failures", json_array());
  window =
      json_pack("{sIsO}", "failure", (json_int_t)failure, "time", json_object_get(look, "time"));
  widen(window, json_object_get(log, "recent"));
  json_array_append_new(windows, window);
  while (json_array_size(windows) > FAILURE_WINDOWS_MAX) {
    json_array_remove(windows, 0);
  }
}

/* Those of the look's jobs, with the times that the window has for them. */
static json_t *as_known(json_t *window, json_t *look) {
  json_t *known = json_object_get(window, "jobs");
  json_t *seen = json_object_get(look, "jobs");
  json_t *jobs = json_array();
  for (size_t i = 0; i < json_array_size(seen); i++) {
    json_t *job = json_array_get(known, find(known, json_array_get(seen, i)));
    json_array_append_new(jobs, json_deep_copy(job ? job : json_array_get(seen, i)));
  }
  return jobs;
}

void job_log_take(json_t *log, json_t *look) {
  json_t *recent = member(log, "recent", json_object());
  widen(recent, look);
  unsigned failure = (unsigned)json_integer_value(json_object_get(look, "failure"));
  if (failure) {
    take_during_failure(log, look, failure);
  }
  json_t *present = as_known(recent, look);
  if (json_is_true(json_object_get(look, "passed"))) {
    json_object_set_new(log, "recent",
                        json_pack("{sosO}", "jobs", json_deep_copy(present), "incomplete",
                                  json_object_get(look, "incomplete")));
  }
  json_object_set_new(log, "present", present);
}

json_t *job_log_recent(json_t *log) {
  return json_object_get(log, "recent");
}

json_t *job_log_present(json_t *log) {
  json_t *present = json_object_get(log, "present");
  return json_is_array(present) ? json_deep_copy(present) : json_array();
}
