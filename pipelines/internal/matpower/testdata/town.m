function mpc = town
%TOWN  A made-up case, with one of everything; it's [no] real grid.
%{
mpc.baseMVA = 1;
%}
mpc.version = '2';
mpc.baseMVA = 50;

%% bus data
%	bus_i	type	Pd	Qd	Gs	Bs	area	Vm	Va	baseKV	zone	Vmax	Vmin
mpc.bus = [
	700	1	60	20	2	8	1	1	0	110	1	1.08	0.92;
	10	3	0	0	0	0	1	1	30	110	1	1.05	0.95;	% the reference
	35	2	20	5	0	0	1	1	0	110	1	1.05	0.95;
	99	4	500	0	0	0	1	1	0	110	1	1.05	0.95;	% isolated
	4	1	30	10	0	-3	1	1	0	20	1	1.08	0.92;
	51	2	0	0	0	0	1	1	0	20	1	1.05	0.95;	% an island, with 52
	52	1	10	2	0	0	1	1	0	20	1	1.05	0.95;
];

%	bus	Pg	Qg	Qmax	Qmin	Vg	mBase	status	Pmax	Pmin
mpc.gen = [
	10	0	0	Inf	-Inf	1	100	1	200	0;
	700	0	0	50	-50	1	100	0	200	0;	% switched off
	35	0	0	60	-60	1	100	1	150	5;
	99	0	0	60	-60	1	100	1	150	0;
	51	0	0	20	-20	1	100	1	30	0;
];

%	fbus	tbus	r	x	b	rateA	rateB	rateC	ratio	angle	status	angmin	angmax
mpc.branch = [
	10	700	0.02	0.08	0.04	40	0	0	0	0	1	-360	360;
	10	35	0.01	0.06	0.02	0	0	0	0	0	1	0	0;
	35	700	0.02	0.09	0.03	0	0	0	0	0	1	-30	30;
	35	4	0.004	0.1	0.01	90	0	0	0.97	-3	1	-361	20;
	700	4	0.01	0.2	0	0	0	0	1.02	0	1	-30	30;
	10	4	0.001	0.01	0	0	0	0	0	0	0	-30	30;	% switched off
	4	99	0.01	0.1	0	0	0	0	0	0	1	-30	30;
	51	52	0.01	0.1	0	0	0	0	0	0	1	-30	30;
];

%	2	startup	shutdown	n	c(n-1)	...	c0
mpc.gencost = [
	2	0	0	3	0.01	10	100	0;
	1	0	0	2	0	0	200	1;
	2	0	0	4	1e-4	0.02	30	50;
	2	0	0	2	1	0	0	0;
	2	0	0	2	25	7	0	0;
];

mpc.bus_name = {
	'Mill; 50% {new}';
	'St John''s';
};
