* Made-up cases with every mix of zero, negative, user-missing and system-missing values.
* Each part below runs on its own, after these lines. Where PSPP departs from the rules that IBM publishes,
  as with 0 / 0, the case is left out here and stands in tests/spss/test_language.py.
DATA LIST LIST /id a b c p q * s t (A8).
BEGIN DATA
1 1 2 3 1 1 north 12
2 0 . 5 1 0 south 3.5
3 . 0 -2 1 . '' x
4 9 4 4 0 1 east ''
5 -2.5 9 . 0 0 north -7
6 . . . 0 . dk 1e2
7 0 0 0 . 1 'far west' 0012
8 49 49 -99 . 0 south 9
9 2.5 -0.5 7.5 . . east 1234
10 3 10 97 9 1 north .5
11 -8 3 0.5 1 9 west 8
12 9 9 98 1 1 south 12
END DATA.
MISSING VALUES a b p q (9) /c (97 THRU HI, -99) /s ('dk').
VALUE LABELS a 1 'one' 3 'three'.

* Case: arithmetic.
COMPUTE add = a + b.
COMPUTE sub = a - b - c.
COMPUTE mul = a * b.
COMPUTE mul0 = 0 * b.
COMPUTE mul3 = a * 3.
IF (id ~= 7) div = a / b.
COMPUTE div49 = (a / 49 = 1).
COMPUTE div10 = (a / 10 = .3).
COMPUTE byzero = id / 0.
IF (id ~= 2 AND id ~= 3) pow = a ** b.
COMPUTE sq = -a ** 2.
COMPUTE chain = 2 ** 3 ** 2.
COMPUTE inverse = b ** (-1).
COMPUTE mixed = 1 + a * b / 2 - (c - 1) * -3.
IF (id ~= 7) deep = ((((a * b) * (b / c)) * (a / id)) * ((id * a) / (b * b))) / (id * (id * (id * (id * c)))).
COMPUTE gone = $SYSMIS.
COMPUTE constant = 1.5e2.

* Case: mathematics.
COMPUTE f1 = ABS(a).
COMPUTE f2 = SQRT(a).
COMPUTE f3 = LN(a).
COMPUTE f4 = LG10(b).
COMPUTE f5 = EXP(c).
COMPUTE f6 = RND(a).
COMPUTE f7 = RND(b).
COMPUTE f8 = TRUNC(a).
COMPUTE f9 = RND(c, 2).
COMPUTE f10 = TRUNC(id / 7, .1).
COMPUTE f11 = MOD(a, b).
COMPUTE f12 = MOD(id, 3).
COMPUTE f13 = MOD(-7, id).
COMPUTE f14 = SIN(a) + COS(b) + ARTAN(c).
COMPUTE f15 = ARSIN(b).
COMPUTE f16 = RND(9.62 - 5.82 - 9.21 + 6.91).
COMPUTE f17 = TRUNC(4.35 * 100).
COMPUTE f18 = (LN(a) > 0).
COMPUTE f19 = SUM(SQRT(a), 1).
COMPUTE f20 = SQR(id).

* Case: statistics across variables.
COMPUTE m = MEAN(a, b, c).
COMPUTE m2 = MEAN.2(a, b, c).
COMPUTE m3 = MEAN.3(a TO c).
COMPUTE total = SUM(a TO c, 10).
COMPUTE s1 = SUM(a, b).
COMPUTE s2 = SUM.2(a, b, c).
COMPUTE sd = SD(a, b, c).
COMPUTE sd3 = SD.3(a, b, c).
COMPUTE v = VARIANCE(a, b, c).
COMPUTE cv = CFVAR(a, b, c).
COMPUTE low = MIN(a, b, c).
COMPUTE high = MAX.2(a, b, c).
COMPUTE middle = MEDIAN(a, b, c, id).
COMPUTE nv = NVALID(a TO c).
COMPUTE nm = NMISS(a, b, c + 1).
COMPUTE nested = MEAN(MAX(a, b), MIN(b, c), SD(a, id)).

* Case: missing value functions.
COMPUTE m1 = MISSING(a).
COMPUTE m2 = SYSMIS(a).
COMPUTE m3 = VALUE(a).
COMPUTE m4 = MISSING(a + b).
COMPUTE m5 = SYSMIS(a + 1).
COMPUTE m6 = VALUE(c) + 1.
COMPUTE m7 = NOT MISSING(c).
COMPUTE copied = a.
COMPUTE a = a.

* Case: three-valued logic.
COMPUTE l1 = p AND q.
COMPUTE l2 = p OR q.
COMPUTE l3 = NOT p.
COMPUTE l4 = (a > 0 & b > 0).
COMPUTE l5 = (a > 0 | b > 0).
COMPUTE l6 = ~(a = b).
COMPUTE l7 = (a NE b) + (a LE c) + (b GE c).
COMPUTE l8 = NOT a = 1 AND b <> 2 OR c ~= 3.
COMPUTE l9 = (a = 9).
COMPUTE l10 = (s = 'north ').
COMPUTE l11 = (s < 'p').
COMPUTE l12 = (s = '').
COMPUTE l13 = ANY(a, 0, 1, 9).
COMPUTE l14 = RANGE(a, -3, 0, 3, 10).
COMPUTE l15 = ANY(s, 'east', 'west').
COMPUTE l16 = RANGE(s, 'a', 'o').
COMPUTE l17 = ANY(0, a, b).
COMPUTE l18 = RANGE(id, a, b, b, c).
COMPUTE l19 = (s = 'dk').

* Case: if.
IF (a > 0) x = 1.
IF (a <= 0) x = 2.
COMPUTE y = 0.
IF (p OR q) y = b.
IF NOT (p AND q) y = y + 10.
IF (MISSING(a)) a = -1.
IF (id > 100) c = 0.

* Case: do if.
DO IF (a > 0).
COMPUTE x = 1.
COMPUTE a = -a.
ELSE IF (b > 0).
COMPUTE x = 2.
ELSE.
COMPUTE x = 3.
END IF.
DO IF (id <= 9).
DO IF p.
RECODE c (LO THRU 3 = 0) (ELSE = 1).
ELSE.
COMPUTE n = NVALID(a, b).
IF (q = 1) n = n + 100.
END IF.
ELSE.
COMPUTE n = -1.
END IF.

* Case: recode.
RECODE a (1, 2.5 = 10) (LO THRU 0 = 20) (3 THRU HI = 30) INTO r1.
RECODE a (MISSING = -1) (ELSE = COPY) INTO r2.
RECODE a (SYSMIS = -1) (0 = SYSMIS) (ELSE = COPY) INTO r3.
RECODE a b (0 = 1) (1 = 0) (ELSE = 5) INTO r4 r5.
RECODE a b c (0 THRU 2 = 1) (2 THRU 4 = 2) INTO k1 TO k3.
RECODE b (0 = 1) INTO r6.
RECODE s ('north', 'south' = 1) ('' = 2) (MISSING = 3) (ELSE = 4) INTO r7.
RECODE t (CONVERT) ('x' = 99) INTO r8.
STRING r9 (A4).
RECODE id (1 THRU 3 = 'low') (10 THRU HIGHEST = 'high') INTO r9.
RECODE c (LOWEST THRU 0 = 0) (97 = 1) /s ('east' = 'west') ('west' = 'east').
RECODE p q (1 = 0) (0 = 1).

* Case: count.
COUNT n1 = a b c (0).
COUNT n2 = a TO c (MISSING).
COUNT n3 = a TO c (SYSMIS).
COUNT n4 = a b (9, 1 THRU 3) c (LO THRU 0) /n5 = s ('north', 'dk') p (1).

* Case: autorecode.
AUTORECODE VARIABLES=id t /INTO idn tn /BLANK=VALID.
AUTORECODE a s /INTO an sn /BLANK=VALID.
AUTORECODE b /INTO bn /DESCENDING.
AUTORECODE a b /INTO ag bg /GROUP.
COMPUTE gone = MISSING(an) + 10 * MISSING(sn).

* Case: do repeat.
DO REPEAT old = a TO c /new = n1 TO n3 /k = 1 TO 3 /shift = -1, 0.5, 2.
COMPUTE new = old * k + shift.
IF (MISSING(old)) new = k.
END REPEAT.
DO REPEAT dummy = d08 TO d10 /place = 'north' 'south' 'east'.
COMPUTE dummy = (s = place).
END REPEAT.

* Case: strings.
STRING u1 TO u12 (A12) /short (A3).
COMPUTE u1 = CONCAT(RTRIM(s), '-', RTRIM(t)).
COMPUTE u2 = UPCASE(s).
COMPUTE u3 = SUBSTR(s, 2, 3).
COMPUTE u4 = SUBSTR('abcdefgh', id).
COMPUTE u5 = LPAD(RTRIM(t), 6, '0').
COMPUTE u6 = REPLACE(s, 'th', 'TH!').
COMPUTE u7 = STRING(a, F6.2).
COMPUTE u8 = LTRIM(STRING(c, F3.0)).
COMPUTE u9 = STRING(id, N4).
COMPUTE u10 = VALUELABEL(a).
COMPUTE u11 = LOWER('It''s "A"').
COMPUTE u12 = MAX(s, 'o').
COMPUTE short = s.
COMPUTE n1 = LENGTH(RTRIM(s)).
COMPUTE n2 = INDEX(s, 'th').
COMPUTE n3 = RINDEX(s, 't').
COMPUTE n4 = INDEX(s, 'ew', 1).
COMPUTE n5 = NUMBER(t, F8.0).
COMPUTE n6 = NUMBER(t, F3.0).
COMPUTE n7 = (short = 'nor').
COMPUTE n8 = NUMBER(t, F8.2).

* Case: dates.
COMPUTE born = DATE.DMY(19 + id, id, 1990 + id).
COMPUTE seen = DATE.MDY(6, 25, 2020) + TIME.HMS(id, 30, 15).
COMPUTE d1 = DATEDIFF(seen, born, 'years').
COMPUTE d2 = DATEDIFF(seen, born, 'months').
COMPUTE d3 = DATEDIFF(born, seen, 'days').
COMPUTE d4 = DATEDIFF(born, seen, 'quarters').
COMPUTE d5 = CTIME.DAYS(seen - born).
COMPUTE d6 = XDATE.YEAR(born) * 10000 + XDATE.MONTH(born) * 100 + XDATE.MDAY(born).
COMPUTE d7 = XDATE.WKDAY(born) * 1000 + XDATE.JDAY(born).
COMPUTE d8 = XDATE.WEEK(born) * 10 + XDATE.QUARTER(born).
COMPUTE d9 = XDATE.HOUR(seen) * 10000 + XDATE.MINUTE(seen) * 100 + XDATE.SECOND(seen).
COMPUTE d10 = DATESUM(born, 2, 'months').
COMPUTE d11 = DATESUM(born, -id, 'years', 'rollover').
COMPUTE d12 = DATESUM(seen, id, 'weeks').
COMPUTE d13 = YRMODA(1990, id, 1).
COMPUTE d14 = DATE.DMY(a, 1, 2000).
COMPUTE d15 = DATE.MOYR(id, 2001) + DATE.QYR(2, 2001) + DATE.YRDAY(2001, 20 * id) + DATE.WKYR(id, 2001).
COMPUTE d16 = XDATE.DATE(seen) + XDATE.TIME(seen) + XDATE.TDAY(seen).
COMPUTE d17 = NUMBER('03/04/2021', ADATE10) - NUMBER('3-apr-2021', DATE11).

* Case: distributions.
COMPUTE p1 = 1 - CDF.CHISQ(id, 3).
COMPUTE p2 = SIG.CHISQ(id, 4).
COMPUTE p3 = CDF.NORMAL(a, 1, 2).
COMPUTE p4 = IDF.NORMAL(id / 13, 0, 1).
COMPUTE p5 = CDF.T(b, id).
COMPUTE p6 = IDF.T(.975, id).
COMPUTE p7 = SIG.F(id, 2, 20) + CDF.F(id, 3, 7) * 2.
COMPUTE p8 = IDF.CHISQ(.999, id) + IDF.F(.95, 2, id).
COMPUTE p9 = CDFNORM(a) + PROBIT(id / 20) + PDF.NORMAL(a, 0, 3).
COMPUTE p10 = CDF.BETA(id / 13, 2, 3) + CDF.GAMMA(id, 2, .5) + CDF.LOGISTIC(id, 3, 2) + CDF.POISSON(id, 4).
COMPUTE p11 = IDF.BETA(id / 13, 2, 3) + IDF.GAMMA(id / 13, 2, .5) + IDF.LOGISTIC(id / 13, 3, 2) + LNGAMMA(id).

* Case: lag and scratch variables.
COMPUTE before = LAG(b).
COMPUTE before2 = LAG(id, 2).
COMPUTE running = 0.
COMPUTE running = SUM(LAG(running), c).
IF (SYSMIS(a)) a = LAG(a).
COMPUTE same = (s = LAG(s, 4)).
COMPUTE #total = #total + id.
COMPUTE total = #total.
IF (p = 0) #last = id.
COMPUTE last = #last.
COMPUTE b = id * 100.

* Case: select if.
COMPUTE was = $CASENUM.
EXECUTE.
SELECT IF (a >= 0 OR b > 5).
COMPUTE before = LAG(id).
EXECUTE.
COMPUTE now = $CASENUM.

* Case: case numbers count only selected cases.
COMPUTE n = $CASENUM.
SELECT IF (MOD(id, 3) > 0).
SELECT IF ($CASENUM <= 5).

* Case: select if inside do if.
DO IF (p = 1).
SELECT IF (q = 1).
END IF.

* Case: missing values take effect before waiting transformations.
COMPUTE early = id + 1.
COMPUTE freed = a + 1.
MISSING VALUES id (2 THRU 4) /a ().
EXECUTE.
COMPUTE late = b + 1.
EXECUTE.
MISSING VALUES b (0).

* Case: temporary.
COMPUTE kept = id * 2.
TEMPORARY.
COMPUTE kept = 0.
COMPUTE passing = 1.
SELECT IF (id > 6).
MISSING VALUES kept (2).
FREQUENCIES id.
COMPUTE after = id + kept.

* Case: filter hides nothing from transformations.
COMPUTE chosen = (id > 6).
FILTER BY chosen.
COMPUTE x = LAG(id) + $CASENUM.
EXECUTE.
FILTER OFF.

* Case: sort.
SORT CASES BY s (D) a.
COMPUTE first = $CASENUM.
SORT CASES p q (A) c (D).
COMPUTE before = LAG(id).

* Case: rename and delete.
COMPUTE x = a + 1.
EXECUTE.
RENAME VARIABLES (a b = b a) (s = place).
DELETE VARIABLES p TO q.
NUMERIC y z (F4.1).
COMPUTE y = a - b.

* Case: fixed columns.
DATA LIST FIXED RECORDS=2 /1 id 1-2 score 3-6 (2) name 8-12 (A) /2 i1 TO i3 1-6 rest (1X, F3.1).
BEGIN DATA
011234 Ann
 1 2 3 125
 2 1.5 Bob B
10  -3 1.5
END DATA.

* Case: free values.
DATA LIST FREE /x y * day (ADATE10) cost (DOLLAR8).
BEGIN DATA.
1, 2 1/31/2020 $12.50
3
. 12/01/1999 7
END DATA.

* Case: delimited values.
DATA LIST LIST (";") /x y * word (A6).
BEGIN DATA
1;;ab
;2.5;two w
3;4;
END DATA.

* Case: z scores.
DESCRIPTIVES a (first) c.
COMPUTE w = 1 + MOD(id, 3) / 2.
COMPUTE half = (id > 6).
WEIGHT BY w.
SPLIT FILE BY half.
DESCRIPTIVES VARIABLES=id b /SAVE.
SPLIT FILE OFF.
WEIGHT OFF.

* Case: a copy is without TEMPORARY.
DATASET NAME whole.
TEMPORARY.
SELECT IF id > 3.
COMPUTE a = 0.
DATASET COPY other.
DATASET ACTIVATE other.

* Case: free data drop an unfinished case.
DATA LIST FREE /u v.
BEGIN DATA
1 2 3
4 5
END DATA.

* Case: decimal commas in text.
SET DECIMAL=COMMA.
STRING comma written (A8).
COMPUTE comma = '1,5'.
COMPUTE parsed = NUMBER(comma, F8).
RECODE comma (CONVERT) INTO converted.
COMPUTE written = STRING(parsed, F4.1).
EXECUTE.
SET DECIMAL=DOT.

* Case: aggregate.
AGGREGATE OUTFILE=* /BREAK=p /sa sb=SUM(a b) /m 'Mean'=MEAN(a) /mi=MEAN.(a) /med=MEDIAN(b) /sd=SD(c) /lo=MIN(a)
 /hi=MAX(s) /f=FIRST(b) /l=LAST(s) /n=N /nu=NU /na=N(a) /nm=NMISS(a) /num=NUMISS.(a)
 /g=PGT(a, 1) /less=FLT(b, 4) /i=PIN(a, 3, 0) /o=FOUT(c, 0, 4).

* Case: weighted aggregate.
COMPUTE w = id / 2.
WEIGHT BY w.
FILTER BY q.
AGGREGATE OUTFILE=* /BREAK=s (D) /sum=SUM(id) /m=MEAN(b) /sd=SD(id) /n=N /nu=NU /nm=NMISS(c) /g=PGT(id, 4).

* Case: aggregate columnwise and presorted.
AGGREGATE OUTFILE=* /MISSING=COLUMNWISE /PRESORTED /BREAK=p /m=MEAN(a) /n=N.

* Case: aggregate into the cases.
SORT CASES BY p q.
AGGREGATE OUTFILE=* MODE=ADDVARIABLES /BREAK=p q /m=MEAN(a) /n=N /top=MAX(id).

* Case: ranks.
RANK a /RANK /NORMAL /PERCENT /RFRACTION /PROPORTION /N /NTILES(3) /SAVAGE.
RANK b (D) /TIES=LOW /RANK INTO low.
RANK b /TIES=HIGH /FRACTION=TUKEY /PROPORTION INTO high.
RANK b /TIES=CONDENSE /MISSING=INCLUDE /RANK INTO dense.
RANK a BY s /FRACTION=VW /NORMAL INTO within.

* Case: weighted ranks.
COMPUTE w = id / 4.
WEIGHT BY w.
RANK b /RANK /NORMAL /FRACTION=RANKIT /N /NTILES(4) /SAVAGE.
RANK a /TIES=LOW.

* Case: match with a table.
AGGREGATE OUTFILE='table.sav' /BREAK=p /m=MEAN(id) /a=MAX(a).
SORT CASES BY p.
MATCH FILES /FILE=* /TABLE='table.sav' /IN=found /BY p /FIRST=first /LAST=last /DROP=t.

* Case: match by key.
SORT CASES BY q.
TEMPORARY.
SELECT IF id > 4.
COMPUTE a = 100.
SAVE OUTFILE='other.sav' /KEEP=q a b s.
SELECT IF id < 9.
EXECUTE.
MATCH FILES /FILE=* /IN=own /FILE='other.sav' /RENAME=(b s = b2 s2) /IN=other /BY q.

* Case: match side by side.
SAVE OUTFILE='other.sav' /KEEP=id s /RENAME=(id s = id2 s2).
SELECT IF id > 4.
EXECUTE.
MATCH FILES /FILE=* /FILE='other.sav'.

* Case: add files.
SAVE OUTFILE='other.sav' /KEEP=id a s /RENAME=(a = z).
ADD FILES /FILE=* /FILE='other.sav' /IN=second /KEEP=id a z s t.

* Case: add files interleaved.
SAVE OUTFILE='other.sav' /KEEP=id b.
ADD FILES /FILE='other.sav' /FILE=* /BY id /FIRST=first.

* Case: vectors and loops.
VECTOR v = a TO c /is(3) /w(2, A4).
COMPUTE total = 0.
LOOP #i = 1 TO 3.
  COMPUTE is(#i) = (v(#i) > 2).
  IF NOT MISSING(v(#i)) total = total + v(#i) * #i.
END LOOP.
COMPUTE own = v(MOD(id, 3) + 1).
COMPUTE w(MOD(id, 2) + 1) = s.
COMPUTE pairs = 0.
LOOP #j = id TO 2 BY -3.
  LOOP #k = 1 TO #j.
    COMPUTE pairs = pairs + #k.
    DO IF #k >= 4.
      BREAK.
      COMPUTE pairs = -1.
    END IF.
    COMPUTE pairs = pairs + .5.
  END LOOP.
END LOOP.
COMPUTE halves = id.
LOOP IF halves > 1.
  COMPUTE halves = halves / 2.
END LOOP.
COMPUTE rounds = 0.
DO IF p = 1.
  LOOP.
    COMPUTE rounds = rounds + 1.
  END LOOP IF rounds > a.
END IF.

* Case: macros.
DEFINE !both () a b !ENDDEFINE.
DEFINE !powers (!POSITIONAL !TOKENS(1) /upto = !DEFAULT(2) !TOKENS(1))
/* One new variable for each power. */
!DO !i = 2 !TO !upto
COMPUTE !CONCAT(!1, _, !i) = !1 ** !i.
!DOEND
!ENDDEFINE.
DEFINE !each (list = !ENCLOSE('[', ']') /plus = !CHAREND('/') /rest = !CMDEND)
!DO !v !IN (!list)
!powers !v upto = 3.
!LET !name = !CONCAT('x', !SUBSTR(!v, 1, 1), !LENGTH(!rest))
COMPUTE !name = SUM(!v, !plus).
!DOEND
STRING text (A20).
COMPUTE text = !QUOTE(!CONCAT(!UPCASE(!HEAD(!rest)), '-', !TAIL(!rest), !EVAL(!both))).
!ENDDEFINE.
COUNT ones = !both (1).
!powers c.
!each plus = id, 1 / list = [a b] rest = one two.

* Case: conditions in macros.
DEFINE !score (name = !TOKENS(1) /how = !DEFAULT(sum) !TOKENS(1) /k = !DEFAULT(0) !TOKENS(1))
!IF (!how = mean !AND !k !NE 0 !OR !how = both) !THEN
COMPUTE !name = MEAN(a, b) + !k.
!ELSE
COMPUTE !name = SUM(a, b).
!IFEND
!IF (!NOT (!k < 10)) !THEN
COMPUTE !name = -!name.
!IFEND
!ENDDEFINE.
!score name = s1.
!score name = s2 how = mean.
!score name = s3 how = mean k = 2.
!score name = s4 how = both.
!score name = s5 k = 9.

* Case: apply dictionary.
DATASET NAME main.
DATASET COPY other.
DATASET ACTIVATE other.
MISSING VALUES a (0 THRU 2) /id (1) /b ().
VALUE LABELS a 3 'drei' /b 0 'none'.
DATASET ACTIVATE main.
APPLY DICTIONARY FROM=other.
COMPUTE total = SUM(id, a, b).
STRING said (A12).
COMPUTE said = CONCAT(VALUELABEL(a), VALUELABEL(b)).

* Case: steps that read what others write.
COMPUTE x = a + 1.
COMPUTE a = b * 2.
COMPUTE y = a + x.
COMPUTE x = c.
COMPUTE x = id.
COMPUTE b = x + y + a * 2 - id * 3 + (x - y) * (a + 1).
