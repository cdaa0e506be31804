/* A thread with its own loop, its own clients' connections and its own links to HBase. */
#pragma once

#include "bridge/cluster.h"
#include "server/settings/settings.h"

typedef struct HbrWorker HbrWorker;
typedef struct HbrScanners HbrScanners;

/* The fields are set once; what they point to belongs to the worker's thread, apart from settings
 * and scanners, which all workers share. */
struct HbrWorker
{
  const HbrSettings *settings;
  HbrScanners *scanners;
  HbrLoop *loop;
  HbrClient *client;
  GThread *thread;
};

HbrWorker *hbr_worker_start (const HbrSettings *settings, HbrCluster *cluster,
                             HbrScanners *scanners);

/* Call from the main thread once no worker has a call in progress. Waits for the thread. */
void hbr_worker_stop (HbrWorker *worker);
