libcommon_a_SOURCES += \
	common/stream/acceptor.c common/stream/acceptor.h \
	common/stream/connector.c common/stream/connector.h \
	common/stream/layer.h \
	common/stream/stream.c common/stream/stream.h
