libserver_a_SOURCES += \
	server/admin/shared.c server/admin/shared.h \
	server/thrift1/admin.c \
	server/thrift2/admin.c \
	server/thrift2/admin-cluster.c server/thrift2/admin-cluster.h \
	server/thrift2/admin-schema.c server/thrift2/admin-schema.h
