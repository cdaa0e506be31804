/* Does some work on each of many regions: on all servers at once, a few regions at a time on each.
 */
#pragma once

#include "bridge/admin/admin.h"
#include "bridge/admin/poll.h"
#include "bridge/model/region.h"

/* The work on one region. */
typedef struct
{
  HbrCaller caller; /* with no deadline and no client: a large table may outlast both */
  HbrRegion *region;
  HbrPoll poll; /* started with the visit */
  gpointer data;

  /* Private. */
  struct HbrTour *tour;
  GQueue *queue;
} HbrVisit;

/* Starts the work, which must call hbr_visit_end () once, after this has returned. */
typedef void (*HbrVisitFunc) (HbrVisit *visit);

/* Visits those of @regions that are open. After the first error no more visits start, and @callback
 * gets that error when those in progress have ended. Both functions get @data. */
void hbr_visit_regions (const HbrCaller *caller, const GPtrArray *regions, HbrVisitFunc visit,
                        HbrDoneFunc callback, gpointer data);

/* Ends @visit, with @error if it failed. */
void hbr_visit_end (HbrVisit *visit, const GError *error);

/* The same, but it is no failure that the region has closed since it was looked up. */
void hbr_visit_end_allowing_close (HbrVisit *visit, const GError *error);
