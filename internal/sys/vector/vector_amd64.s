#include "textflag.h"

// func markAVX2(bits, text []byte, c byte)
TEXT ·markAVX2(SB), NOSPLIT, $0-49
	MOVQ         bits_base+0(FP), DI
	MOVQ         text_base+24(FP), SI
	MOVQ         text_len+32(FP), CX
	MOVBLZX      c+48(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0

next:
	VPCMPEQB  (SI), Y0, Y1
	VPCMPEQB  32(SI), Y0, Y2
	VPMOVMSKB Y1, AX
	VPMOVMSKB Y2, BX
	SHLQ      $32, BX
	ORQ       BX, AX
	MOVQ      AX, (DI)
	ADDQ      $8, DI
	ADDQ      $64, SI
	SUBQ      $64, CX
	JGT       next
	VZEROUPPER
	RET

// func countLinesAVX2(text []byte) (lines int, hasCR bool)
TEXT ·countLinesAVX2(SB), NOSPLIT, $0-33
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), CX
	MOVL         $10, AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0     // LF
	MOVL         $13, AX
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1     // CR
	VPXOR        Y2, Y2, Y2 // the CRs so far
	XORQ         DX, DX

next:
	PREFETCHT1 2048(SI)     // the processor's own prefetch stops at each page
	VMOVDQU    (SI), Y3
	VMOVDQU    32(SI), Y4
	VPCMPEQB   Y3, Y1, Y5
	VPCMPEQB   Y4, Y1, Y6
	VPOR       Y5, Y6, Y5
	VPOR       Y5, Y2, Y2
	VPCMPEQB   Y3, Y0, Y3
	VPCMPEQB   Y4, Y0, Y4
	VPMOVMSKB  Y3, AX
	VPMOVMSKB  Y4, BX
	POPCNTL    AX, AX
	POPCNTL    BX, BX
	ADDQ       AX, BX
	ADDQ       BX, DX
	ADDQ       $64, SI
	SUBQ       $64, CX
	JGT        next
	MOVQ       DX, lines+24(FP)
	VPTEST     Y2, Y2
	SETNE      hasCR+32(FP)
	VZEROUPPER
	RET

// It asks for the second level of cache: on an AMD EPYC, a burst for the first leaves reads three times as slow.
//
// func prefetch(memory []byte, offsets []uint32, reach int)
TEXT ·prefetch(SB), NOSPLIT, $0-56
	MOVQ memory_base+0(FP), DI
	MOVQ offsets_base+24(FP), SI
	MOVQ offsets_len+32(FP), CX
	MOVQ reach+48(FP), BX
	LEAQ (DI)(BX*1), R8
	CMPQ BX, $64
	JGT  three
	TESTQ BX, BX
	JNE  two

one:
	MOVL       (SI), AX
	PREFETCHT1 (DI)(AX*1)
	ADDQ       $4, SI
	DECQ       CX
	JNE        one
	RET

two:
	MOVL       (SI), AX
	PREFETCHT1 (DI)(AX*1)
	PREFETCHT1 (R8)(AX*1)
	ADDQ       $4, SI
	DECQ       CX
	JNE        two
	RET

three:
	MOVL       (SI), AX
	PREFETCHT1 (DI)(AX*1)
	PREFETCHT1 64(DI)(AX*1)
	PREFETCHT1 (R8)(AX*1)
	ADDQ       $4, SI
	DECQ       CX
	JNE        three
	RET
