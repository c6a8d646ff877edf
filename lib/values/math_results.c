// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/math_results.h"

#include <fnmatch.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

/* Each of these has a variant for every type of float: sin, sinf, sinl, sinf128 and so on. */
static const char real_stems[] =
	"acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cabs carg cbrt ceil cimag "
	"compoundn copysign cos cosh cospi creal drem erf erfc exp exp10 exp10m1 exp2 exp2m1 expm1 fabs "
	"fdim floor fma fmax fmaximum fmaximum_mag fmaximum_mag_num fmaximum_num fmaxmag fmin fminimum "
	"fminimum_mag fminimum_mag_num fminimum_num fminmag fmod frexp gamma getpayload hypot j0 j1 jn "
	"ldexp lgamma log log10 log10p1 log1p log2 log2p1 logb logp1 modf nan nearbyint nextafter "
	"nextdown nexttoward nextup pow pow10 pown powr remainder remquo rint rootn round roundeven "
	"rsqrt scalb scalbln scalbn significand sin sinh sinpi sqrt tan tanh tanpi tgamma trunc y0 y1 yn "
	"strto wcsto";
/* Their results are narrower than their variants say. */
static const char narrowing_stems[] =
	"fadd fdiv ffma fmul fsqrt fsub dadd ddiv dfma dmul dsqrt dsub "
	"f32add f32div f32fma f32mul f32sqrt f32sub f32xadd f32xdiv f32xfma f32xmul f32xsqrt f32xsub "
	"f64add f64div f64fma f64mul f64sqrt f64sub f64xadd f64xdiv f64xfma f64xmul f64xsqrt f64xsub";
static const char complex_stems[] = "cacos cacosh casin casinh catan catanh ccos ccosh cexp clog "
				    "clog10 conj cpow cproj csin csinh csqrt ctan ctanh";
static const char int_stems[] =
	"canonicalize finite fpclassify ilogb iscanonical iseqsig isinf isnan "
	"issignaling setpayload setpayloadsig signbit totalorder totalordermag";

static const char stems_in_libc[] =
	"copysign finite frexp isinf isnan ldexp modf scalbn signbit strto wcsto";

static const char other_reals[] = "strtold wcstold strtoflt128";
static const char other_doubles[] = "atof difftime difftime64 drand48 erand48 strtod wcstod";
static const char other_ints[] =
	"feclearexcept fedisableexcept feenableexcept fegetenv fegetexcept fegetexceptflag fegetmode "
	"fegetround feholdexcept feraiseexcept fesetenv fesetexcept fesetexceptflag fesetmode "
	"fesetround fetestexcept fetestexceptflag feupdateenv matherr";

/* libgcc names its operations by their types: sf is float, df double, dc complex double. */
static const char *const operations[] = {
	"__add[hsdxt]f3", "__sub[hsdxt]f3", "__mul[hsdxt]f3",	 "__div[hsdxt]f3",
	"__neg[hsdxt]f2", "__mul[hsdx]c3",  "__div[hsdx]c3",	 "__powi[sdxt]f2",
	"__extend?f?f2",  "__trunc?f?f2",   "__float*i[hsdxt]f",
};

static enum math_result result_of_stem(const char *stem, const char *variant, bool has_libm)
{
	if (!has_libm && !text_in_list(stem, stems_in_libc))
		return MATH_UNKNOWN;
	if (text_in_list(stem, real_stems) && (!*variant || text_in_list(variant, "f32x f64")))
		return MATH_DOUBLE;
	if (text_in_list(stem, real_stems))
		return text_in_list(variant, "f f32") ? MATH_SINGLE : MATH_FLOAT;
	if (text_in_list(stem, narrowing_stems))
		return MATH_FLOAT;
	if (text_in_list(stem, complex_stems))
		return text_in_list(variant, "q f128") ? MATH_COMPLEX_QUAD : MATH_FLOAT;
	if (text_in_list(stem, int_stems))
		return MATH_INT;
	return text_equal(stem, "sincos") ? MATH_VOID : MATH_UNKNOWN;
}

static enum math_result result_of_variant(const char *name, bool has_libm)
{
	static const char *const types[] = {
		"", "f", "l", "q", "f32", "f32x", "f64", "f64x", "f128"
	};
	enum math_result result = MATH_UNKNOWN;

	for (size_t i = 0; !result && i < COUNT_OF(types); i++) {
		if (!text_ends(name, types[i]))
			continue;

		AUTO(free) char *stem = string_slice(name, strlen(name) - strlen(types[i]));

		result = result_of_stem(stem, types[i], has_libm);
	}
	return result;
}

/* __exp_finite, lgammaf_r, strtod_l and the choices of an IFUNC return what the plain ones do. */
static char *plain_name(const char *name)
{
	static const char *const endings[] = { "_finite", "_internal", "_r",	 "_l",	"_fma",
					       "_fma4",	  "_sse2",     "_sse41", "_avx" };
	char *plain = string_copy(text_starts(name, "__") ? name + 2 : name);

	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		if (text_ends(plain, endings[i]))
			plain[strlen(plain) - strlen(endings[i])] = '\0';
	}
	return plain;
}

enum math_result math_result_of(const char *name, bool has_libm)
{
	/* The vector ABI's name for a variant of sin is such as _ZGVbN2v_sin. */
	if (fnmatch("_ZGV[a-z][MN]*_*", name, 0) == 0) {
		enum math_result lane = math_result_of(strchr(name + 1, '_') + 1, has_libm);

		return lane == MATH_SINGLE || lane == MATH_DOUBLE ? MATH_FLOAT : lane;
	}
	for (size_t i = 0; text_starts(name, "__") && i < COUNT_OF(operations); i++) {
		if (fnmatch(operations[i], name, 0) == 0)
			return MATH_FLOAT;
	}

	AUTO(free) char *plain = plain_name(name);

	/* drand48_r gives its float through a pointer. */
	if (text_in_list(plain, other_doubles))
		return text_ends(name, "_r") ? MATH_UNKNOWN : MATH_DOUBLE;
	if (text_in_list(plain, other_reals))
		return MATH_FLOAT;
	return text_in_list(plain, other_ints) ? MATH_INT : result_of_variant(plain, has_libm);
}

/* A @ stands for the type of the variant. */
static const struct {
	const char *prototype;
	const char *stems;
	const char *pretty_stems;
} shapes[] = {
	{ "@ f(@ x)",
	  "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 "
	  "fabs floor j0 j1 lgamma log log10 log1p log2 logb nearbyint rint round roundeven "
	  "sin sinh sqrt tan tanh tgamma trunc y0 y1",
	  "acospi asinpi atanpi cospi exp10m1 exp2m1 gamma log10p1 log2p1 logp1 nextdown nextup "
	  "rsqrt significand sinpi tanpi" },
	{ "@ f(@ x, @ y)", "copysign fdim fmax fmin fmod hypot nextafter pow remainder",
	  "drem fmaximum fmaxmag fminimum fminmag powr scalb" },
	{ "@ f(@ y, @ x)", "atan2", "atan2pi" },
	{ "@ f(@ x, @ y, @ z)", "fma", "" },
	{ "@ f(@ x, int exp)", "ldexp scalbn", "" },
	{ "@ f(@ x, long exp)", "", "scalbln" },
	{ "@ f(@ x, _Out_ int *exp)", "frexp", "" },
	{ "@ f(@ x, _Out_ @ *iptr)", "modf", "" },
	{ "@ f(@ x, @ y, _Out_ int *quo)", "remquo", "" },
	{ "@ f(int n, @ x)", "jn yn", "" },
	{ "@ f(const char *tag)", "", "nan" },
	{ "int f(@ x)", "ilogb", "finite isinf isnan" },
	{ "long f(@ x)", "", "llogb llrint llround lrint lround" },
	{ "void f(@ x, _Out_ @ *sin, _Out_ @ *cos)", "sincos", "" },
	{ "@ f(@ _Complex z)", "", "cabs carg cimag creal" },
	{ "@ _Complex f(@ _Complex x, @ _Complex y)", "", "cpow" },
	{ "@ _Complex f(@ _Complex z)", "", complex_stems },
};

static char *prototype_of_stem(const char *stem, const char *type, bool is_pretty)
{
	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		struct buffer text = { 0 };

		if (!text_in_list(stem, shapes[i].stems) &&
		    !(is_pretty && text_in_list(stem, shapes[i].pretty_stems)))
			continue;
		for (const char *at = shapes[i].prototype; *at; at++)
			buffer_add(&text, *at == '@' ? type : at, *at == '@' ? strlen(type) : 1);
		buffer_string(&text);
		return text.bytes;
	}
	return NULL;
}

char *math_prototype(const char *name, bool is_pretty)
{
	bool is_long = is_pretty && text_ends(name, "l");
	AUTO(free)
	char *stem = string_slice(name, strlen(name) - (is_long || text_ends(name, "f")));

	return prototype_of_stem(name, "double", is_pretty)
		       ?: prototype_of_stem(stem, is_long ? "long double" : "float", is_pretty);
}
