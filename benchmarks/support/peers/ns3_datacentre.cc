// DCTCP on any wired network in ns-3, with ECMP by flow over the paths of fewest hops.
// 1500-byte packets, SACK and an initial window of 10. RTO_S is the first timeout and the least.
// Usage: ns3_datacentre SEED FROM_S UNTIL_S RTO_S DELAYED_ACK_S, with lines like these as its input, the links first:
//     link A B BITS_A_SECOND DELAY_S QUEUE THRESHOLD p|B   nodes count from 0; the queue is in packets or bytes
//     flow A B START_S BYTES                               0 bytes never end
// It prints the goodput of each flow and the mean queue from A to B of the first link, both between the two times,
// and each flow's time from its first SYN to its last byte's arrival. cpu_s covers Simulator::Run only.
// benchmarks/support/ns3.py builds it.
#include <ns3/applications-module.h>
#include <ns3/core-module.h>
#include <ns3/internet-module.h>
#include <ns3/network-module.h>
#include <ns3/point-to-point-module.h>
#include <ns3/traffic-control-module.h>

#include <cstdio>
#include <ctime>
#include <deque>
#include <iostream>
#include <map>

using namespace ns3;

struct Flow
{
    double start;
    uint64_t bytes, got = 0, measured = 0;
    double done = 0;
};

struct Neighbour
{
    uint32_t node;
    Ptr<NetDevice> device;
    Ipv4Address address;
};

static std::deque<Flow> flows;
static std::map<uint32_t, std::vector<Neighbour>> neighbours;
static std::map<Ipv4Address, uint32_t> owners;
static double from, until, queueSum;
static uint64_t seed, samples, unfinished, hopCount;

static void CountHop(Ptr<const Packet>) { ++hopCount; }

static double Clock() { return Simulator::Now().GetSeconds(); }

static const std::map<uint32_t, int>& HopsTo(uint32_t target)
{
    static std::map<uint32_t, std::map<uint32_t, int>> known;
    auto& hops = known[target];
    if (hops.emplace(target, 0).second)
        for (std::deque<uint32_t> open{target}; !open.empty(); open.pop_front())
            for (const Neighbour& next : neighbours[open.front()])
                if (hops.emplace(next.node, hops[open.front()] + 1).second)
                    open.push_back(next.node);
    return hops;
}

// ns-3's own routing splits only by packet. Sources have one link, so they need no hash.
class FlowEcmp : public Ipv4StaticRouting
{
  public:
    uint32_t node;

    Ptr<Ipv4Route> RouteOutput(Ptr<Packet>, const Ipv4Header& header, Ptr<NetDevice>, Socket::SocketErrno& error) override
    {
        error = Socket::ERROR_NOTERROR;
        return Route(header, 0);
    }

    bool RouteInput(Ptr<const Packet> packet, const Ipv4Header& header, Ptr<const NetDevice> in,
                    UnicastForwardCallback forward, MulticastForwardCallback, LocalDeliverCallback deliver,
                    ErrorCallback) override
    {
        uint32_t ports;
        packet->CopyData(reinterpret_cast<uint8_t*>(&ports), sizeof ports);
        uint64_t key[] = {seed, node, header.GetSource().Get(), header.GetDestination().Get(), ports};
        if (owners[header.GetDestination()] == node)
            deliver(packet, header, Ip()->GetInterfaceForDevice(in));
        else
            forward(Route(header, Hash32(reinterpret_cast<char*>(key), sizeof key)), packet, header);
        return true;
    }

  private:
    Ptr<Ipv4> Ip() { return NodeList::GetNode(node)->GetObject<Ipv4>(); }

    Ptr<Ipv4Route> Route(const Ipv4Header& header, uint32_t hash)
    {
        const auto& hops = HopsTo(owners[header.GetDestination()]);
        std::vector<const Neighbour*> nearer;
        for (const Neighbour& next : neighbours[node])
            if (hops.at(next.node) < hops.at(node))
                nearer.push_back(&next);
        const Neighbour& next = *nearer[hash % nearer.size()];
        auto route = Create<Ipv4Route>();
        route->SetDestination(header.GetDestination());
        route->SetSource(Ip()->GetAddress(Ip()->GetInterfaceForDevice(next.device), 0).GetLocal());
        route->SetGateway(next.address);
        route->SetOutputDevice(next.device);
        return route;
    }
};

static Ptr<Node> NodeOf(uint32_t number)
{
    while (NodeList::GetNNodes() <= number)
    {
        auto node = CreateObject<Node>();
        InternetStackHelper stack;
        stack.SetIpv6StackInstall(false);
        stack.Install(node);
        auto routing = CreateObject<FlowEcmp>();
        routing->node = node->GetId();
        node->GetObject<Ipv4>()->SetRoutingProtocol(routing);
    }
    return NodeList::GetNode(number);
}

static void Sample(Ptr<QueueDisc> queue, Ptr<Queue<Packet>> device)
{
    queueSum += queue->GetNPackets() + device->GetNPackets(), ++samples;
    Simulator::Schedule(NanoSeconds(10007), &Sample, queue, device);
}

// One packet waits in the device, and the rest in RED, which is set to mark all above one length.
static void ReadLink()
{
    static Ipv4AddressHelper addresses("10.0.0.0", "255.255.255.252");
    uint32_t ends[2], queue;
    double rate, delay, threshold;
    char unit;
    std::cin >> ends[0] >> ends[1] >> rate >> delay >> queue >> threshold >> unit;
    QueueSize limit = unit == 'p' ? QueueSize(PACKETS, queue - 1) : QueueSize(BYTES, queue - 1500);
    PointToPointHelper link;
    link.SetDeviceAttribute("DataRate", DataRateValue(DataRate(uint64_t(rate))));
    link.SetChannelAttribute("Delay", TimeValue(Seconds(delay)));
    link.SetQueue("ns3::DropTailQueue", "MaxSize", StringValue("1p"));
    NetDeviceContainer devices = link.Install(NodeOf(ends[0]), NodeOf(ends[1]));
    TrafficControlHelper red;
    red.SetRootQueueDisc("ns3::RedQueueDisc", "MaxSize", QueueSizeValue(limit),
                         "MinTh", DoubleValue(threshold), "MaxTh", DoubleValue(threshold), "QW", DoubleValue(1),
                         "Gentle", BooleanValue(false), "UseEcn", BooleanValue(true), "UseHardDrop", BooleanValue(false));
    QueueDiscContainer queues = red.Install(devices);
    if (neighbours.empty())
        Simulator::Schedule(Seconds(from), &Sample, queues.Get(0),
                            DynamicCast<PointToPointNetDevice>(devices.Get(0))->GetQueue());
    Ipv4InterfaceContainer interfaces = addresses.Assign(devices);
    addresses.NewNetwork();
    for (int end = 0; end < 2; ++end)
    {
        devices.Get(end)->TraceConnectWithoutContext("MacRx", MakeCallback(&CountHop));
        owners[interfaces.GetAddress(end)] = ends[end];
        neighbours[ends[end]].push_back({ends[1 - end], devices.Get(end), interfaces.GetAddress(1 - end)});
    }
}

static void Received(Flow* flow, Ptr<const Packet> packet, const Address&)
{
    flow->got += packet->GetSize();
    if (Clock() >= from)
        flow->measured += packet->GetSize();
    if (flow->got == flow->bytes)
    {
        flow->done = Clock();
        if (!--unfinished)
            Simulator::Stop();
    }
}

static void ReadFlow()
{
    uint32_t source, target;
    Flow& flow = flows.emplace_back();
    std::cin >> source >> target >> flow.start >> flow.bytes;
    uint16_t port = 1000 + ++unfinished;
    PacketSinkHelper sink("ns3::TcpSocketFactory", InetSocketAddress(Ipv4Address::GetAny(), port));
    sink.Install(NodeOf(target)).Get(0)->TraceConnectWithoutContext("Rx", MakeBoundCallback(&Received, &flow));
    Ipv4Address address = NodeOf(target)->GetObject<Ipv4>()->GetAddress(1, 0).GetLocal();
    BulkSendHelper sender("ns3::TcpSocketFactory", InetSocketAddress(address, port));
    sender.SetAttribute("MaxBytes", UintegerValue(flow.bytes));
    sender.SetAttribute("SendSize", UintegerValue(100 * 1448));
    sender.Install(NodeOf(source)).Start(Seconds(flow.start));
}

int main(int, char** argv)
{
    seed = std::atoi(argv[1]), from = std::atof(argv[2]), until = std::atof(argv[3]);
    Config::SetDefault("ns3::TcpL4Protocol::SocketType", StringValue("ns3::TcpDctcp"));
    Config::SetDefault("ns3::TcpSocket::SegmentSize", UintegerValue(1448));
    Config::SetDefault("ns3::TcpSocket::SndBufSize", UintegerValue(1 << 22));
    Config::SetDefault("ns3::TcpSocket::RcvBufSize", UintegerValue(1 << 22));
    Config::SetDefault("ns3::TcpSocket::DelAckTimeout", TimeValue(Seconds(std::atof(argv[5]))));
    Config::SetDefault("ns3::TcpSocket::DelAckCount", UintegerValue(std::atof(argv[5]) ? 2 : 1));
    Config::SetDefault("ns3::TcpSocket::ConnTimeout", TimeValue(Seconds(std::atof(argv[4]))));
    Config::SetDefault("ns3::TcpSocketBase::MinRto", TimeValue(Seconds(std::atof(argv[4]))));
    Config::SetDefault("ns3::RttEstimator::InitialEstimation", TimeValue(MicroSeconds(100)));
    for (std::string kind; std::cin >> kind;)
        kind == "link" ? ReadLink() : ReadFlow();
    Simulator::Stop(Seconds(until));
    std::clock_t began = std::clock();
    Simulator::Run();
    std::printf("{\"hops\": %lu, \"cpu_s\": %.4f, ", hopCount, double(std::clock() - began) / CLOCKS_PER_SEC);
    std::printf("\"queue\": %.3f, \"flows\": [", queueSum / std::max<uint64_t>(samples, 1));
    for (const Flow& flow : flows)
        std::printf("%s{\"goodput_bps\": %.0f, \"completion_ms\": %s}", &flow == &flows[0] ? "" : ", ",
                    8 * flow.measured / (until - from),
                    flow.done ? std::to_string(1e3 * (flow.done - flow.start)).c_str() : "null");
    std::printf("]}\n");
    Simulator::Destroy();
}
