	.file	"scale.cpp"
	.text
	.p2align 4
	.globl	scale
	.type	scale, @function
scale:
.LFB0:
	.cfi_startproc
	movq	%rdi, %rcx
	movl	%edx, %edi
	sarl	$31, %edi
	shrl	$30, %edi
	leal	(%rdx,%rdi), %eax
	andl	$3, %eax
	subl	%edi, %eax
	subl	%eax, %edx
	testl	%edx, %edx
	jle	.L1
	movslq	%edx, %rdx
	xorl	%eax, %eax
	salq	$2, %rdx
	.p2align 4,,10
	.p2align 3
.L3:
	movss	(%rcx,%rax), %xmm0
	addss	%xmm0, %xmm0
	movss	%xmm0, (%rsi,%rax)
	addq	$4, %rax
	cmpq	%rax, %rdx
	jne	.L3
.L1:
	ret
	.cfi_endproc
.LFE0:
	.size	scale, .-scale
	.ident	"GCC: (Debian 12.2.0-14+deb12u1) 12.2.0"
	.section	.note.GNU-stack,"",@progbits
