/* The clients of one worker. Only that worker's thread may call. */
#pragma once

#include "server/transport/gate.h"
#include "server/transport/pressure.h"
#include "server/worker.h"

/* Set the first five fields, and the rest to zero. */
typedef struct
{
  HbrWorker *worker;
  HbrGate *gate;
  void (*on_closed) (gboolean turned_away, gpointer data);
  HbrFunc on_drained;
  gpointer data;

  GQueue connections;
  HbrPressure pressure;
  gboolean draining;
  gboolean past_grace; /* of the drain: no further call begins */
  HbrTask end_grace;
} HbrCrowd;

/* Takes over @fd. With a @refusal, the client is told that and turned away. */
void hbr_crowd_add (HbrCrowd *crowd, int fd, const char *refusal);

/* Closes each connection as soon as it owes its client nothing. */
void hbr_crowd_drain (HbrCrowd *crowd);
