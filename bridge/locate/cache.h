/* The regions that we know, shared by all threads. */
#pragma once

#include "bridge/locate/region.h"

typedef struct HbrRegionCache HbrRegionCache;

HbrRegionCache *hbr_region_cache_new (void);
void hbr_region_cache_free (HbrRegionCache *cache);

/* Returns: (transfer full) (nullable). */
HbrRegion *hbr_region_cache_find (HbrRegionCache *cache, HbrSlice table, HbrPlace place);

/* Evicts whatever overlaps @region. */
void hbr_region_cache_insert (HbrRegionCache *cache, HbrRegion *region);

/* Evicts @stale itself, and not a newer entry in its place. If it was there, @fresh (nullable),
 * which has the same keys, takes over. */
void hbr_region_cache_replace (HbrRegionCache *cache, HbrRegion *stale, HbrRegion *fresh);

void hbr_region_cache_forget_table (HbrRegionCache *cache, HbrSlice table);
