// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * OpenSSL, SQLite and zlib. utrace is built without their headers, so the constants of their ABIs
 * are spelt out, and a test holds them against the headers. Keys and passwords are left as
 * addresses.
 */
#include <stddef.h>

#include "values/prototypes.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): rows are put together from macros
/* clang-format off */
#define SSL_ERROR                                                                               \
	"enum : int { SSL_ERROR_NONE, SSL_ERROR_SSL, SSL_ERROR_WANT_READ, SSL_ERROR_WANT_WRITE, " \
	"SSL_ERROR_WANT_X509_LOOKUP, SSL_ERROR_SYSCALL, SSL_ERROR_ZERO_RETURN, "                \
	"SSL_ERROR_WANT_CONNECT, SSL_ERROR_WANT_ACCEPT, SSL_ERROR_WANT_ASYNC, "                 \
	"SSL_ERROR_WANT_ASYNC_JOB, SSL_ERROR_WANT_CLIENT_HELLO_CB }"

const char *const openssl_prototypes[] = {
	"SSL_CTX *SSL_CTX_new(const SSL_METHOD *method)",
	"void SSL_CTX_free(SSL_CTX *ctx)",
	"int SSL_CTX_use_certificate_file(SSL_CTX *ctx, const char *file, int type)",
	"int SSL_CTX_use_certificate_chain_file(SSL_CTX *ctx, const char *file)",
	"int SSL_CTX_use_PrivateKey_file(SSL_CTX *ctx, const char *file, int type)",
	"int SSL_CTX_load_verify_locations(SSL_CTX *ctx, const char *file, const char *path)",
	"int SSL_CTX_set_cipher_list(SSL_CTX *ctx, const char *ciphers)",
	"int SSL_CTX_set_ciphersuites(SSL_CTX *ctx, const char *ciphers)",
	"int SSL_CTX_set_alpn_protos(SSL_CTX *ctx, const unsigned char protos[length], unsigned length)",
	"SSL *SSL_new(SSL_CTX *ctx)",
	"void SSL_free(SSL *ssl)",
	"int SSL_set_fd(SSL *ssl, int fd)",
	"int SSL_get_fd(const SSL *ssl)",
	"int SSL_set1_host(SSL *ssl, const char *host)",
	"int SSL_connect(SSL *ssl)",
	"int SSL_accept(SSL *ssl)",
	"int SSL_do_handshake(SSL *ssl)",
	"int SSL_shutdown(SSL *ssl)",
	"int SSL_pending(const SSL *ssl)",
	"int SSL_write(SSL *ssl, const void buf[num], int num)",
	"_Success_(return > 0) int SSL_read(SSL *ssl, void buf[ret], int num)",
	"_Success_(return > 0) int SSL_peek(SSL *ssl, void buf[ret], int num)",
	"_Success_(return > 0) int SSL_write_ex(SSL *ssl, const void buf[num], size_t num, _Out_ size_t *written)",
	"_Success_(return > 0) int SSL_read_ex(SSL *ssl, _Out_ void buf[*readbytes], size_t num, _Out_ size_t *readbytes)",
	"_Success_(return > 0) int SSL_peek_ex(SSL *ssl, _Out_ void buf[*readbytes], size_t num, _Out_ size_t *readbytes)",
	SSL_ERROR " SSL_get_error(const SSL *ssl, int code)",
	"const char *SSL_get_version(const SSL *ssl)",
	"const char *SSL_get_servername(const SSL *ssl, int type)",
	"long SSL_get_verify_result(const SSL *ssl)",
	"const char *SSL_CIPHER_get_name(const SSL_CIPHER *cipher)",
	"int BIO_write(BIO *bio, const void data[length], int length)",
	"_Success_(return > 0) int BIO_read(BIO *bio, void data[ret], int length)",
	"BIO *BIO_new_file(const char *filename, const char *mode)",
	"int BIO_free(BIO *bio)",
	"unsigned long ERR_get_error(void)",
	"const char *ERR_reason_error_string(unsigned long error)",
	"const EVP_MD *EVP_get_digestbyname(const char *name)",
	"EVP_MD *EVP_MD_fetch(OSSL_LIB_CTX *ctx, const char *algorithm, const char *properties)",
	"EVP_CIPHER *EVP_CIPHER_fetch(OSSL_LIB_CTX *ctx, const char *algorithm, const char *properties)",
	"int EVP_DigestUpdate(EVP_MD_CTX *ctx, const void data[count], size_t count)",
	"int RAND_bytes(void *buf, int num)",
	"const char *X509_verify_cert_error_string(long error)",
	NULL,
};

const char sqlite_preamble[] =
	"typedef enum : int { SQLITE_OK, SQLITE_ERROR, SQLITE_INTERNAL, SQLITE_PERM, SQLITE_ABORT, "
	"SQLITE_BUSY, SQLITE_LOCKED, SQLITE_NOMEM, SQLITE_READONLY, SQLITE_INTERRUPT, SQLITE_IOERR, "
	"SQLITE_CORRUPT, SQLITE_NOTFOUND, SQLITE_FULL, SQLITE_CANTOPEN, SQLITE_PROTOCOL, "
	"SQLITE_EMPTY, SQLITE_SCHEMA, SQLITE_TOOBIG, SQLITE_CONSTRAINT, SQLITE_MISMATCH, "
	"SQLITE_MISUSE, SQLITE_NOLFS, SQLITE_AUTH, SQLITE_FORMAT, SQLITE_RANGE, SQLITE_NOTADB, "
	"SQLITE_NOTICE, SQLITE_WARNING, SQLITE_ROW = 100, SQLITE_DONE } result_code;"
	"typedef enum : int { SQLITE_INTEGER = 1, SQLITE_FLOAT, SQLITE_TEXT, SQLITE_BLOB, SQLITE_NULL } "
	"datatype;"
	"typedef enum __attribute__((flag_enum)) : int { SQLITE_OPEN_READONLY = 0x1, "
	"SQLITE_OPEN_READWRITE = 0x2, SQLITE_OPEN_CREATE = 0x4, SQLITE_OPEN_URI = 0x40, "
	"SQLITE_OPEN_MEMORY = 0x80, SQLITE_OPEN_NOMUTEX = 0x8000, SQLITE_OPEN_FULLMUTEX = 0x10000, "
	"SQLITE_OPEN_SHAREDCACHE = 0x20000, SQLITE_OPEN_PRIVATECACHE = 0x40000, "
	"SQLITE_OPEN_NOFOLLOW = 0x1000000, SQLITE_OPEN_EXRESCODE = 0x2000000 } open_flags";

#define PREPARED "_Out_ sqlite3_stmt **stmt, const char **tail)"

const char *const sqlite_prototypes[] = {
	"result_code sqlite3_open(const char *filename, _Out_ sqlite3 **db)",
	"result_code sqlite3_open_v2(const char *filename, _Out_ sqlite3 **db, open_flags flags, const char *vfs)",
	"result_code sqlite3_close(sqlite3 *db)",
	"result_code sqlite3_close_v2(sqlite3 *db)",
	"result_code sqlite3_busy_timeout(sqlite3 *db, int ms)",
	"result_code sqlite3_exec(sqlite3 *db, const char *sql, int callback(), void *arg, _Out_ char **errmsg)",
	"result_code sqlite3_prepare(sqlite3 *db, _In_z_ const char sql[length], int length, " PREPARED,
	"result_code sqlite3_prepare_v2(sqlite3 *db, _In_z_ const char sql[length], int length, " PREPARED,
	"result_code sqlite3_prepare_v3(sqlite3 *db, _In_z_ const char sql[length], int length, unsigned flags, " PREPARED,
	"result_code sqlite3_prepare16(sqlite3 *db, _In_z_ const char16_t *sql __sized_by(length), int length, " PREPARED,
	"result_code sqlite3_prepare16_v2(sqlite3 *db, _In_z_ const char16_t *sql __sized_by(length), int length, " PREPARED,
	"result_code sqlite3_prepare16_v3(sqlite3 *db, _In_z_ const char16_t *sql __sized_by(length), int length, unsigned flags, " PREPARED,
	"result_code sqlite3_step(sqlite3_stmt *stmt)",
	"result_code sqlite3_reset(sqlite3_stmt *stmt)",
	"result_code sqlite3_finalize(sqlite3_stmt *stmt)",
	"result_code sqlite3_clear_bindings(sqlite3_stmt *stmt)",
	"result_code sqlite3_bind_null(sqlite3_stmt *stmt, int index)",
	"result_code sqlite3_bind_int(sqlite3_stmt *stmt, int index, int value)",
	"result_code sqlite3_bind_int64(sqlite3_stmt *stmt, int index, int64_t value)",
	"result_code sqlite3_bind_double(sqlite3_stmt *stmt, int index, double value)",
	"result_code sqlite3_bind_text(sqlite3_stmt *stmt, int index, const char value[length], int length, void destructor(void *))",
	"result_code sqlite3_bind_blob(sqlite3_stmt *stmt, int index, const void value[length], int length, void destructor(void *))",
	"int sqlite3_bind_parameter_count(sqlite3_stmt *stmt)",
	"int sqlite3_bind_parameter_index(sqlite3_stmt *stmt, const char *name)",
	"int sqlite3_column_count(sqlite3_stmt *stmt)",
	"const char *sqlite3_column_name(sqlite3_stmt *stmt, int column)",
	"datatype sqlite3_column_type(sqlite3_stmt *stmt, int column)",
	"int sqlite3_column_int(sqlite3_stmt *stmt, int column)",
	"int64_t sqlite3_column_int64(sqlite3_stmt *stmt, int column)",
	"double sqlite3_column_double(sqlite3_stmt *stmt, int column)",
	"const char *sqlite3_column_text(sqlite3_stmt *stmt, int column)",
	"const void *sqlite3_column_blob(sqlite3_stmt *stmt, int column)",
	"int sqlite3_column_bytes(sqlite3_stmt *stmt, int column)",
	"const char *sqlite3_sql(sqlite3_stmt *stmt)",
	"char *sqlite3_expanded_sql(sqlite3_stmt *stmt)",
	"int sqlite3_changes(sqlite3 *db)",
	"int64_t sqlite3_last_insert_rowid(sqlite3 *db)",
	"result_code sqlite3_errcode(sqlite3 *db)",
	"const char *sqlite3_errmsg(sqlite3 *db)",
	"const char *sqlite3_libversion(void)",
	NULL,
};

const char zlib_preamble[] =
	"typedef enum : int { Z_VERSION_ERROR = -6, Z_BUF_ERROR, Z_MEM_ERROR, Z_DATA_ERROR, "
	"Z_STREAM_ERROR, Z_ERRNO, Z_OK, Z_STREAM_END, Z_NEED_DICT } result_code;"
	"typedef enum : int { Z_NO_FLUSH, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_FINISH, Z_BLOCK, "
	"Z_TREES } flush_mode;"
	"typedef struct { void *next_in __sized_by(avail_in); unsigned avail_in; "
	"unsigned long total_in; void *next_out; unsigned avail_out; unsigned long total_out; "
	"const char *msg; } z_stream";

#define PACKS "_Success_(return == Z_OK) result_code "
#define BUFFERS                                                                       \
	"_Out_ void dest[*dest_length], _Inout_ unsigned long *dest_length, "         \
	"const void source[source_length], unsigned long source_length"

const char *const zlib_prototypes[] = {
	"result_code deflateInit_(z_stream *stream, int level, const char *version, int size)",
	"result_code deflateInit2_(z_stream *stream, int level, int method, int window_bits, int memory_level, int strategy, const char *version, int size)",
	"result_code deflate(_In_ z_stream *stream, flush_mode flush)",
	"result_code deflateReset(z_stream *stream)",
	"result_code deflateEnd(z_stream *stream)",
	"result_code inflateInit_(z_stream *stream, const char *version, int size)",
	"result_code inflateInit2_(z_stream *stream, int window_bits, const char *version, int size)",
	"result_code inflate(_In_ z_stream *stream, flush_mode flush)",
	"result_code inflateReset(z_stream *stream)",
	"result_code inflateEnd(z_stream *stream)",
	PACKS "compress(" BUFFERS ")",
	PACKS "compress2(" BUFFERS ", int level)",
	PACKS "uncompress(" BUFFERS ")",
	"unsigned long compressBound(unsigned long source_length)",
	"unsigned long crc32(unsigned long crc, const void buf[length], unsigned length)",
	"unsigned long adler32(unsigned long adler, const void buf[length], unsigned length)",
	"void *gzopen(const char *path, const char *mode)",
	"void *gzopen64(const char *path, const char *mode)",
	"void *gzdopen(int fd, const char *mode)",
	"int gzread(void *file, void buf[ret], unsigned length)",
	"int gzwrite(void *file, const void buf[length], unsigned length)",
	"char *gzgets(void *file, void *buf, int length)",
	"int gzputs(void *file, const char *s)",
	"int gzprintf(void *file, const char *format, ...)" PRINTF_AT(2),
	"result_code gzclose(void *file)",
	"const char *zlibVersion(void)",
	NULL,
};
/* clang-format on */
// NOLINTEND(bugprone-suspicious-missing-comma)
